#include "interpreter.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    // Taking the GIL from a busy thread costs 5 ms.
    MILLISECONDS_BETWEEN_SIGNAL_CHECKS = 50,
    MOST_MILLISECONDS_TO_WAIT_AT_EXIT = 1000,
    // A consumer of an Arrow stream never asks for its exception, so old ones must make way.
    KEPT_EXCEPTIONS = 32,
};

static PyInterpreterState *interpreter;
static pthread_mutex_t new_thread_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint generation;
static atomic_bool is_exiting;
static pthread_t exiting_thread;
static atomic_int entered_count;
static _Thread_local int entered_here;

// What a signal handler raised, until it is raised again. Only the main thread ever has one.
static _Thread_local PyObject *interruption;

// The GIL guards these. Tickets are negative, so that none is an errno value.
static struct {
    int ticket;
    PyObject *exception;
} kept[KEPT_EXCEPTIONS];
static unsigned kept_count;

// Python makes a state for a thread that it does not know, under a lock but without the GIL. The
// child of a fork in 3.11 waits for that lock before resetting it, so no fork may come in between.
PyGILState_STATE eddy_py_take_gil(void) {
    if (Py_Version >= 0x030C0000 || PyGILState_GetThisThreadState() != NULL)
        return PyGILState_Ensure();
    pthread_mutex_lock(&new_thread_lock);
    PyThreadState *thread = PyThreadState_New(interpreter);
    pthread_mutex_unlock(&new_thread_lock);
    if (thread == NULL)
        return PyGILState_Ensure();
    PyEval_RestoreThread(thread);
    return PyGILState_UNLOCKED; // Releasing this also deletes the state.
}

static bool is_main_thread(void) {
    return syscall(SYS_gettid) == getpid();
}

static PyObject *take_exception(void) {
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback != NULL)
        PyException_SetTraceback(value, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

static void raise_from_slot(PyObject **slot) {
    PyObject *exception = *slot;
    *slot = NULL;
    PyErr_Restore(PyObject_Type(exception), exception, PyException_GetTraceback(exception));
}

static int raise_late(void *Py_UNUSED(nothing)) {
    if (interruption == NULL)
        return 0;
    raise_from_slot(&interruption);
    return -1;
}

// If the work was another library's, reading our stream, it raises an error of its own. The
// interpreter then raises this one as soon as it runs again, so that no Ctrl-C is lost.
static void keep_interruption(PyObject *exception) {
    interruption = exception;
    (void)Py_AddPendingCall(raise_late, NULL);
}

static int64_t milliseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool eddy_py_should_stop(void *Py_UNUSED(unused)) {
    static _Thread_local int64_t next_check;
    if (interruption != NULL)
        return true;
    int64_t now = milliseconds_now();
    if (now < next_check)
        return false;
    next_check = now + MILLISECONDS_BETWEEN_SIGNAL_CHECKS;
    PyGILState_STATE state;
    if (!is_main_thread() || !eddy_py_enter(&state))
        return false;
    if (!PyErr_Occurred() && PyErr_CheckSignals() < 0)
        keep_interruption(take_exception());
    eddy_py_leave(state);
    return interruption != NULL;
}

static void describe(eddy_error *err, PyObject *exception) {
    PyObject *type = PyType_GetName(Py_TYPE(exception));
    PyObject *text = type != NULL ? PyUnicode_FromFormat("%U: %S", type, exception) : NULL;
    const char *message = text != NULL ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    (void)snprintf(err->message, sizeof err->message, "%s",
                   message != NULL ? message : "Python code failed");
    PyErr_Clear();
    Py_XDECREF(text);
    Py_XDECREF(type);
}

eddy_status eddy_py_keep_exception(eddy_error *err) {
    bool is_ordinary = PyErr_ExceptionMatches(PyExc_Exception);
    PyObject *exception = take_exception();
    describe(err, exception);
    if (!is_ordinary && interruption == NULL && is_main_thread()) {
        keep_interruption(exception);
        err->os_error = 0;
        return err->status = EDDY_ECANCELED;
    }
    unsigned number = kept_count++ % INT_MAX;
    PyObject *oldest = kept[number % KEPT_EXCEPTIONS].exception;
    kept[number % KEPT_EXCEPTIONS].exception = exception;
    kept[number % KEPT_EXCEPTIONS].ticket = err->os_error = -1 - (int)number;
    Py_XDECREF(oldest);
    return err->status = EDDY_EIO;
}

bool eddy_py_raise_kept(const eddy_error *err) {
    if (interruption != NULL) {
        raise_from_slot(&interruption);
        return true;
    }
    if (err->status != EDDY_EIO || err->os_error >= 0)
        return false;
    int place = (-1 - err->os_error) % KEPT_EXCEPTIONS;
    if (kept[place].ticket != err->os_error || kept[place].exception == NULL)
        return false;
    raise_from_slot(&kept[place].exception);
    return true;
}

bool eddy_py_is_exiting(void) {
    return is_exiting;
}

static void count_entry(int change) {
    entered_count += change;
    entered_here += change;
}

bool eddy_py_enter(PyGILState_STATE *out) {
    count_entry(1); // First, so that begin_exit() either waits for this thread or is seen by it.
    if (is_exiting && !(pthread_equal(pthread_self(), exiting_thread) && Py_IsInitialized())) {
        count_entry(-1);
        return false;
    }
    *out = eddy_py_take_gil();
    return true;
}

void eddy_py_leave(PyGILState_STATE state) {
    PyGILState_Release(state);
    count_entry(-1);
}

eddy_py_pause eddy_py_let_go(void) {
    eddy_py_pause pause = {0};
    // The stable ABI cannot tell whether a thread holds the GIL, only whether it might.
    if (Py_IsInitialized() && PyGILState_GetThisThreadState() != NULL) {
        pause.state = PyGILState_Ensure();
        pause.thread = PyEval_SaveThread();
    }
    return pause;
}

void eddy_py_resume(eddy_py_pause pause) {
    if (pause.thread == NULL)
        return;
    PyEval_RestoreThread(pause.thread);
    PyGILState_Release(pause.state);
}

static void wait_for_callbacks(void) {
    for (int i = 0; i < MOST_MILLISECONDS_TO_WAIT_AT_EXIT && entered_count > entered_here; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

// A thread that asks for the GIL after this point of an exit is ended on the spot, or crashes.
static PyObject *begin_exit(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    exiting_thread = pthread_self();
    is_exiting = true;
    WITHOUT_GIL(wait_for_callbacks());
    return Py_NewRef(Py_None);
}

unsigned eddy_py_generation(void) {
    return generation;
}

static void before_fork(void) {
    pthread_mutex_lock(&new_thread_lock);
    eddy_context_before_fork(eddy_py_context);
}

static void after_fork_in_parent(void) {
    eddy_context_after_fork(eddy_py_context);
    pthread_mutex_unlock(&new_thread_lock);
}

static void after_fork_in_child(void) {
    after_fork_in_parent();
    generation++;
    entered_count = entered_here;
}

bool eddy_py_watch_forks(void) {
    interpreter = PyInterpreterState_Get();
    if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0)
        return true;
    PyErr_NoMemory();
    return false;
}

PyMethodDef eddy_py_interpreter_functions[] = {
    {"begin_exit", begin_exit, METH_NOARGS, NULL},
    {0},
};

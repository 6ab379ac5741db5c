// Living beside the interpreter: its lock, its signals, its exceptions, forks, and its exit.
#pragma once

#include "core.h"

extern PyMethodDef eddy_py_interpreter_functions[];

// The context's `should_stop`. Now and then it runs the signal handlers, and stops the main
// thread's work if one raises.
bool eddy_py_should_stop(void *unused);

// Makes the context safe across fork(), or raises.
bool eddy_py_watch_forks(void);

// Differs between a process and its child. What threads were working on at a fork may be locked or
// half changed for good, so the child must neither use nor release it.
unsigned eddy_py_generation(void);

// Whether the interpreter has begun to exit. Only the thread that exits may then run Python code.
bool eddy_py_is_exiting(void);

// PyGILState_Ensure(), made safe against a fork on another thread.
PyGILState_STATE eddy_py_take_gil(void);

// Takes the GIL on any thread, whether or not it has it. Fails if the thread may not run Python.
bool eddy_py_enter(PyGILState_STATE *out);
void eddy_py_leave(PyGILState_STATE state);

// Moves the pending exception into `err`, as text for any reader and as a ticket with which
// eddy_py_raise() raises that very exception again, on any thread.
eddy_status eddy_py_keep_exception(eddy_error *err);

// Raises what a signal handler raised or what `err` has a ticket for, if there is any.
bool eddy_py_raise_kept(const eddy_error *err);

// For code that Arrow's consumers call, with or without the GIL, and that waits for threads which
// may need it.
typedef struct eddy_py_pause {
    PyGILState_STATE state;
    PyThreadState *thread; // NULL if there was nothing to let go of.
} eddy_py_pause;

eddy_py_pause eddy_py_let_go(void);
void eddy_py_resume(eddy_py_pause pause);

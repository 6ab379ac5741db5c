#include "cli.h"

int main(int argc, char **argv) {
    return eddy_cli_main(argc, argv, NULL);
}

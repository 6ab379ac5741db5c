// What is wrapped around an encoding's own cursor.
#pragma once

#include "array/cursor.h"

// The cursor that gives the values beneath an array's own validity: `cursor` itself if it has none.
eddy_cursor *eddy_cursor_beneath_validity(eddy_cursor *cursor);

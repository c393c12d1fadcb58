#include "library.h"

int second() { return 2; }

// `std::chrono::duration`, without the calendars and formatting of <chrono>, which newer standard
// libraries take longer to parse than all of Axle.
#pragma once

#include <version>

#if defined(__GLIBCXX__) && __has_include(<bits/chrono.h>)
#include <bits/chrono.h>
#else
#include <chrono>
#endif

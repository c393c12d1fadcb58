// What axle-bench prints: a line for each fact, as text or as a JSON object.
#pragma once

#include "../Rows.h"
#include "Measure.h"

enum class format { text, json };

/// `device` is null if there is no GPU, and `reason` then says why. Always JSON.
void print_machine(const gpu *device, const std::string &reason, const std::string &peers_version);

void print_row(format style, const row &listed, const std::vector<entrant> &entrants);

void print_measurement(format style, const row &measured, const entrant &who,
                       const measurement &result);

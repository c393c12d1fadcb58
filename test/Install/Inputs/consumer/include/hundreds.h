constexpr int hundreds = 1;

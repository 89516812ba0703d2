// The vector instructions that the CPU backend chooses among.
#pragma once

namespace saccade {

/// Vector instructions, from the narrowest to the widest. `baseline` is what the compiler's flags allow.
enum class instruction_set : unsigned char { baseline, avx2, avx512 };

}  // namespace saccade

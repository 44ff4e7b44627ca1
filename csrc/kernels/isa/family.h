/* The build compiles each file here once for each header of ../generic/, which it names in PX_FAMILY. */
#define QUOTED(text) #text
#define HEADER(name) QUOTED(name)
/* clang-format off */
#include HEADER(kernels/generic/PX_FAMILY.h)

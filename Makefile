# Copies of the package for working on it, each rebuilt file by file. Put build/KIND on PYTHONPATH to use one.
#     make quick            the plain copy, and a quick share of the tests on it
#     make plain            as pip builds it; `neon` is the same for aarch64, after wheels/arm-python
#     make armv6            for 32-bit Raspberry Pi OS, after `wheels/arm-python build/armv6-python armhf`
#     make windows          by zig, after `wheels/windows-python build/windows-python`
#     make foreign          only compiles the C, for the other systems that get wheels
#     make address          `thread` and `coverage` too. These check the kernels' preconditions, share small
#                           jobs among threads, and have the allocator of checks/failing_system.c
QUICK = tests/test_same_bytes.py tests/test_promises.py
quick: plain
	PYTHONPATH=$(CURDIR)/build/plain python -m pytest -q --effort small -m "not peers and not subprocess" $(QUICK)

CC = gcc
INCLUDES := $(shell python -c "import numpy, sysconfig; print('-I', sysconfig.get_path('include'), '-I', numpy.get_include())")
WRAPPED = -Wl,--wrap=calloc,--wrap=malloc,--wrap=free,--wrap=pthread_create
INSTRUMENTED = address thread coverage
FOREIGN = x86_64-macos aarch64-macos aarch64-windows-gnu x86_64-linux-musl aarch64-linux-musl
WARNINGS = -Wall -Wextra -Werror
ZIG = python -m ziglang cc -target
debian_headers = -Ibuild/$(1)/root/usr/include/python3.11 -idirafter build/$(1)/root/usr/include
module = _native.$(if $(filter windows,$(1)),pyd,abi3.so)

build/plain/% build/neon/% build/armv6/%: FLAGS = -O3 $(WARNINGS) $(LOCALS)
build/neon/%: CC = aarch64-linux-gnu-gcc
build/neon/%: INCLUDES := $(call debian_headers,arm-python) $(INCLUDES)
build/armv6/%: CC = arm-linux-gnueabihf-gcc -march=armv6+fp -marm
build/armv6/%: INCLUDES = $(call debian_headers,armv6-python) -Ibuild/armv6-python/site/numpy/core/include
# Cython writes comparisons that are idle on 32 bits.
build/armv6/_native.o: LOCALS = -Wno-type-limits -Wno-sign-compare
# -O1 generates all the code, intrinsics included, in a fraction of the time.
build/windows/% $(addsuffix /%,$(FOREIGN:%=build/%)): FLAGS = -O1 -g0 $(WARNINGS)
build/windows/%: CC = $(ZIG) x86_64-windows-gnu
build/windows/%: INCLUDES = -DMS_WIN64 -isystem build/windows-python/root/include -isystem build/windows-python/site/numpy/core/include
build/windows/_native.pyd: LINK = build/windows-python/root/libs/python3.lib
$(foreach target,$(FOREIGN),$(eval build/$(target)/%: CC = $(ZIG) $(target)))
# Traps and calls in place of inline reports keep the kernels' build to a minute or two.
build/address/%: FLAGS = -O1 -g1 -DPX_STRESS -fsanitize=address,undefined,float-cast-overflow \
	-fsanitize-undefined-trap-on-error -fno-sanitize-address-use-after-scope \
	--param asan-instrumentation-with-call-threshold=0 $(LOCALS)
build/address/csrc/kernels/%: LOCALS = --param asan-stack=0
build/thread/% build/pool_stress: FLAGS = -O1 -g1 -DPX_STRESS -fsanitize=thread
build/coverage/%: FLAGS = -O1 -g1 -DPX_STRESS --coverage
$(INSTRUMENTED:%=build/%/_native.o): FLAGS += -O0 -w
$(INSTRUMENTED:%=build/%/checks/failing_system.o): FLAGS += -fvisibility=default
$(INSTRUMENTED:%=build/%/_native.abi3.so): LINK = $(WRAPPED)

BASE := $(shell cat compile_flags.txt)
COMPILE = mkdir -p $(@D) && $(CC) $(BASE) -fPIC $(FLAGS) -MMD -MP -c $< -o $@
ISAS = $(basename $(wildcard csrc/kernels/isa/*.c))
FAMILIES = $(basename $(notdir $(wildcard csrc/kernels/generic/*.h)))
UNITS = $(filter-out $(ISAS),$(basename $(wildcard csrc/*/*.c csrc/*/*/*.c))) $(foreach isa,$(ISAS),$(FAMILIES:%=$(isa)/%))

define family_rule
build/$(1)/$(2)/%.o: $(2).c compile_flags.txt
	$$(COMPILE) -DPX_FAMILY=$$*
endef

define objects
build/$(1)/%.o: %.c compile_flags.txt
	$$(COMPILE)
$(foreach isa,$(ISAS),$(eval $(call family_rule,$(1),$(isa))))
-include $(wildcard $(addprefix build/$(1)/,_native.d $(UNITS:=.d)))
endef

# The Python is linked to, so editing it needs no make.
define copy
$(1): build/$(1)/$(module)
	rm -rf build/$(1)/pixlane && mkdir build/$(1)/pixlane
	ln -rs $(filter-out %.so %/__pycache__,$(wildcard src/pixlane/*)) cl $$< build/$(1)/pixlane/
build/$(1)/$(module): $(addprefix build/$(1)/,_native.o $(UNITS:=.o) $(if $(filter $(1),$(INSTRUMENTED)),checks/failing_system.o))
	$$(CC) -shared $$(FLAGS) $$(LINK) $$^ -lm -o $$@
build/$(1)/_native.o: build/_native.c
	$$(COMPILE) -DPy_LIMITED_API=0x030B0000 -DNDEBUG -DNPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION $$(INCLUDES)
endef
COPIES = plain neon armv6 windows $(INSTRUMENTED)
$(foreach kind,$(COPIES) $(FOREIGN),$(eval $(call objects,$(kind))))
$(foreach kind,$(COPIES),$(eval $(call copy,$(kind))))

# Kernels take most of the time and barely touch the C library, so clang builds each once: NEON's here, and the rest
# for `windows`.
foreign: $(foreach target,$(FOREIGN),$(patsubst %,build/$(target)/%.o,$(filter-out $(ISAS:=/%) %/x86/row_major,$(UNITS)))) \
	$(FAMILIES:%=build/aarch64-macos/csrc/kernels/isa/neon/%.o) build/aarch64-windows-gnu/csrc/kernels/isa/neon/gather.o

build/_native.c: $(wildcard pyx/*)
	mkdir -p $(@D) && cython -3 --module-name pixlane._native pyx/_native.pyx -o $@

build/pool_stress: checks/pool_stress.c $(filter-out %/dispatch.c,$(wildcard csrc/runtime/*.c))
	mkdir -p $(@D) && $(CC) $(BASE) $(FLAGS) $^ -o $@

.PHONY: quick foreign $(COPIES)
.SILENT:
# A built-in rule would try to link each out-of-date .d file as a program.
MAKEFLAGS += --no-builtin-rules

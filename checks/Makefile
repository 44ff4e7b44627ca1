# Instrumented copies of the package. After `make -f checks/Makefile address`, put build/checks/address on
# PYTHONPATH. Every copy shares small jobs among threads, and has the allocator of failing_system.c.
OUT = build/checks

# Traps and calls in place of inline reports keep the kernels' build to a minute or two.
FLAGS_address = -O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fsanitize-undefined-trap-on-error \
	-fno-sanitize-address-use-after-scope --param asan-instrumentation-with-call-threshold=0 $(LOCALS)
$(OUT)/address/csrc/kernels/%.o: LOCALS = --param asan-stack=0
FLAGS_thread = -O1 -g1 -fsanitize=thread
FLAGS_coverage = -O1 -g1 --coverage

COMMON = -std=c11 -fPIC -ffp-contract=off -fno-math-errno -fno-trapping-math -Iinclude -DPX_STRESS -MMD -MP
WRAPPED = -Wl,--wrap=posix_memalign,--wrap=calloc,--wrap=malloc,--wrap=free,--wrap=pthread_create
SOURCES = $(wildcard csrc/*/*.c) checks/failing_system.c
HEADERS := $(shell python -c "import numpy, sysconfig; print('-I', sysconfig.get_path('include'), '-I', numpy.get_include())")

define copy
$(1): $(OUT)/$(1)/_native.abi3.so
	rm -rf $(OUT)/$(1)/pixlane && cp -r src/pixlane $(OUT)/$(1)/ && rm -f $(OUT)/$(1)/pixlane/cl
	cp -r cl $$< $(OUT)/$(1)/pixlane/
$(OUT)/$(1)/_native.abi3.so: $(SOURCES:%.c=$(OUT)/$(1)/%.o) $(OUT)/$(1)/_native.o
	gcc -shared $$(FLAGS_$(1)) $(WRAPPED) $$^ -lm -o $$@
$(OUT)/$(1)/_native.o: $(OUT)/_native.c
	mkdir -p $$(@D) && gcc $(COMMON) $$(FLAGS_$(1)) -O0 -DPy_LIMITED_API=0x030B0000 -w $(HEADERS) -c $$< -o $$@
$(OUT)/$(1)/%.o: %.c
	mkdir -p $$(@D) && gcc $(COMMON) $$(FLAGS_$(1)) -c $$< -o $$@
endef
$(foreach kind,address thread coverage,$(eval $(call copy,$(kind))))

$(OUT)/_native.c: $(wildcard pyx/*)
	mkdir -p $(@D) && cython -3 --module-name pixlane._native pyx/_native.pyx -o $@

$(OUT)/pool_stress: checks/pool_stress.c $(filter-out %/dispatch.c,$(wildcard csrc/runtime/*.c))
	mkdir -p $(@D) && gcc $(filter-out -M%,$(COMMON)) $(FLAGS_thread) $^ -o $@

.PHONY: address thread coverage
-include $(wildcard $(OUT)/*/*.d $(OUT)/*/csrc/*/*.d)

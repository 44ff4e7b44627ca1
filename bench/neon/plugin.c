// A qemu plugin that records the blocks of code that one thread runs between access("@NAME") and access("@").
// It writes their numbers to the file NAME, and a line for each number to the file "blocks": the block's
// address, then its instructions.
#include <stdint.h>
#include <stdio.h>

// Debian has no header for this interface, which is qemu 7.2's.
int qemu_plugin_version = 1;
size_t qemu_plugin_tb_n_insns(void *block);
void *qemu_plugin_tb_get_insn(void *block, size_t index);
const uint32_t *qemu_plugin_insn_data(void *instruction);
uint64_t qemu_plugin_insn_vaddr(void *instruction);
char *qemu_plugin_insn_haddr(void *instruction);
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void *callback, int flags, void *argument);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, void *callback);

enum { FACCESSAT = 48 };

static FILE *blocks, *trace;
static uintptr_t block_count, guest_base;
static unsigned traced_thread;

static void on_run(unsigned thread, void *block_number) {
    uint32_t number = (uintptr_t)block_number;
    if (trace && thread == traced_thread) fwrite_unlocked(&number, sizeof number, 1, trace);
}

static void on_translation(uint64_t plugin, void *block) {
    void *first = qemu_plugin_tb_get_insn(block, 0);
    uint64_t address = qemu_plugin_insn_vaddr(first);
    if (!block_count) guest_base = (uintptr_t)qemu_plugin_insn_haddr(first) - address;
    fprintf(blocks, "%lx", address);
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
        fprintf(blocks, " %x", *qemu_plugin_insn_data(qemu_plugin_tb_get_insn(block, i)));
    fputc('\n', blocks);
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_run, 0, (void *)block_count++);
}

static void on_system_call(uint64_t plugin, unsigned thread, int64_t call, uint64_t folder, uint64_t path) {
    const char *mark = (const char *)(guest_base + path);
    if (call != FACCESSAT || !path || mark[0] != '@') return;
    if (trace) fclose(trace);
    fflush(blocks);
    traced_thread = thread;
    trace = mark[1] ? fopen(mark + 1, "w") : NULL;
}

int qemu_plugin_install(uint64_t plugin, void *info, int argument_count, char **arguments) {
    blocks = fopen("blocks", "w");
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    return !blocks;
}

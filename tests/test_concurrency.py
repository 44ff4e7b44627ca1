"""Threads, fork, spawn, signals and exit, all in the middle of a load."""

import os
import sys

import pytest

from load import Load

pytestmark = pytest.mark.cpu_only

posix_only = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def test_threads_share_operators_and_the_cache_while_settings_change(thorough):
    with Load() as load:
        load.wait_for(3000 if thorough else 300)


@pytest.mark.subprocess
class TestUnderLoad:
    @pytest.mark.parametrize("method", [pytest.param("fork", marks=posix_only), "spawn"])
    def test_child_processes(self, evaluate, method):
        children = {"fork": 12, "spawn": 2}[method]
        script = f"""
            import multiprocessing, load
            with load.Load() as running:
                for _ in range({children}):
                    running.wait_for(20)
                    child = multiprocessing.get_context({method!r}).Process(target=load.check_on_threads)
                    child.start()
                    child.join(60)
                    print(child.exitcode)
                    child.kill()
        """
        assert evaluate(script) == ["0"] * children

    @posix_only
    def test_ctrl_c_interrupts_and_leaves_the_library_working(self, evaluate):
        script = """
            import os, signal, threading, load
            signal.signal(signal.SIGINT, signal.default_int_handler)
            started = threading.Lock()

            def interrupt():
                started.acquire()  # An interrupt inside Thread.start can break Python's own locks.
                os.kill(os.getpid(), signal.SIGINT)

            started.acquire()
            with load.Load():
                for delay in range(20):
                    try:
                        threading.Timer(0.01 + delay / 1000, interrupt).start()
                        started.release()
                        while True:
                            load.check_once()
                    except KeyboardInterrupt:
                        print("interrupted")
            load.check_on_threads()
        """
        assert evaluate(script) == ["interrupted"] * 20

    def test_exit_with_daemon_threads_inside_calls(self, evaluate):
        script = """
            import atexit, load
            atexit.register(lambda: print(load.check_once()))
            load.Load().__enter__().wait_for(100)
        """
        for _ in range(3):
            assert evaluate(script) == ["None"]


@linux_only
@pytest.mark.subprocess
class TestTheWorkers:
    STARTED = """
            import os, signal, time
            others = set(os.listdir("/proc/self/task"))
            px.set_num_threads(4)
            px.resize(np.zeros((1000, 1000), "uint8"), (1500, 1500))
            workers = set(os.listdir("/proc/self/task")) - others

            def status(name):
                texts = [open(f"/proc/self/task/{worker}/status").read() for worker in sorted(workers)]
                return [text.split(f"\\n{name}:")[1].split()[0] for text in texts]
    """

    def test_sleep_when_idle(self, evaluate):
        script = """
            while status("State") != ["S"] * 3:
                time.sleep(0.05)
            time.sleep(0.1)
            before = status("voluntary_ctxt_switches")
            time.sleep(0.5)
            print(*status("State"), status("voluntary_ctxt_switches") == before)
        """
        assert evaluate(self.STARTED + script) == ["S", "S", "S", "True"]

    def test_leave_signals_to_the_program(self, evaluate):
        script = """
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
            os.kill(os.getpid(), signal.SIGTERM)
            print(len(workers), signal.sigwait([signal.SIGTERM]).name)
        """
        assert evaluate(self.STARTED + script, OPENBLAS_NUM_THREADS="1") == ["3", "SIGTERM"]

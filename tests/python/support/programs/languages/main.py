import multiprocessing
import tempfile
from multiprocessing import shared_memory

if __name__ == "__main__":
    sums = set()
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            sums.add(sum(pool.map(abs, [-3, -4])))
    memory = shared_memory.SharedMemory(create=True, size=1)
    memory.close()
    memory.unlink()
    with multiprocessing.Manager() as manager, tempfile.TemporaryDirectory(dir="/tmp"):
        print(*manager.list(sums))

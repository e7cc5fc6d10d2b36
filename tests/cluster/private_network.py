"""Runs a node on all interfaces, in a network namespace whose only interface is loopback.

    unshare --map-root-user --net python -m tests.cluster.private_network DIRECTORY

It prints what the node said without `--plaintext`, and the leader that it named with it.
"""

import fcntl
import json
import socket
import struct
import sys

from tests.harness import Processes
from tests.servers import free_port
from tests.waiting import wait_until

UNSHARE = ["unshare", "--map-root-user", "--net"]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def main(directory):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "This is not a private network."
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))

    with Processes(directory) as processes:

        def start(*flags):
            port = free_port()
            flags += ("--listen", f":{port}", "--advertise", f"127.0.0.1:{port}")
            return processes.node(f"sqlite:///{directory}/{port}.db", *flags, port=port, wait=False)

        unasked, asked = start(), start("--plaintext")
        leader = wait_until(lambda: asked.wait_until_serving().status().leader)
        refusal = [unasked.wait(), unasked.output]
        print(json.dumps({"refusal": refusal, "address": asked.address, "leader": leader}))


if __name__ == "__main__":
    main(sys.argv[1])

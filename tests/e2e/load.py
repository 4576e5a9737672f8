"""Clients that keep a daemon busy while a test does something to it."""

import threading
from concurrent.futures import ThreadPoolExecutor

from harness import wait_until


class Load:
    """A context manager that calls each action over and over, on a thread of its own."""

    def __init__(self, *actions):
        self.rounds = [0] * len(actions)
        self.done = threading.Event()
        self.pool = ThreadPoolExecutor(len(actions))
        self.threads = [self.pool.submit(self.repeat, *each) for each in enumerate(actions)]

    def repeat(self, index, action):
        while not self.done.is_set():
            action(self.rounds[index])
            self.rounds[index] += 1

    def run_for(self, rounds):
        """Returns once every action has run that many more times, or raises the error of one."""
        goals = [done + rounds for done in self.rounds]

        def reached():
            for thread in self.threads:
                if thread.done():
                    thread.result()
            return all(done >= goal for done, goal in zip(self.rounds, goals))

        wait_until(reached)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.done.set()
        self.pool.shutdown()
        for thread in self.threads:
            thread.result()

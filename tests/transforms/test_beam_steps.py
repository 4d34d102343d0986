from threading import Event

from transforms.beam_steps import MapOnThread


def test_results_keep_their_order_and_wait_only_until_a_pause_or_the_end():
    released = Event()

    def work(number):
        released.wait()
        return -number

    step = MapOnThread(work, pauses=lambda number: number == 3)
    step.start_bundle()

    def given(number):
        return [(result.value, result.timestamp) for result in step.process(number, number, None)]

    assert given(1) == []
    released.set()
    assert given(2) == [(-1, 1)]
    assert given(3) == [(-2, 2), (-3, 3)]
    released.clear()
    assert given(4) == []
    released.set()
    assert [result.value for result in step.finish_bundle()] == [-4]

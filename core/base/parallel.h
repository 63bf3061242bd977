#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace onnxscope {

/// Hands out the numbers below a count, each to one thread.
class TaskQueue {
public:
    explicit TaskQueue(std::size_t count) : count_(count) {}

    std::optional<std::size_t> take() {
        const std::size_t task = next_.fetch_add(1, std::memory_order_relaxed);
        return task < count_ ? std::optional(task) : std::nullopt;
    }
    void abandon() { next_.store(count_, std::memory_order_relaxed); }

private:
    std::size_t count_;
    std::atomic<std::size_t> next_{0};
};

/// Runs `worker(queue)` on up to `threads` threads, the caller's among them. The first exception
/// empties the queue, and is thrown again once every worker has returned.
template <class Worker>
void runWorkers(std::size_t taskCount, unsigned threads, const Worker& worker) {
    TaskQueue queue(taskCount);
    std::mutex mutex;
    std::exception_ptr failure;
    const auto work = [&] {
        try {
            worker(queue);
        } catch (...) {
            queue.abandon();
            const std::scoped_lock lock(mutex);
            if (!failure) failure = std::current_exception();
        }
    };
    {
        std::vector<std::jthread> helpers;
        for (std::size_t i = 1; i < std::min<std::size_t>(threads, taskCount); ++i) {
            helpers.emplace_back(work);
        }
        work();
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace onnxscope

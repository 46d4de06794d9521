// Guards, and a transaction that moves to another thread, in C++.
//
//   c++ -O2 -pthread -I collector/probe/include collector/probe/examples/pipeline.cpp target/release/libperfolio.a
//   perfolio record -o pipeline.pfl -- ./a.out
#include <perfolio.h>

#include <algorithm>
#include <future>
#include <iostream>
#include <string>

static std::string encode(perfolio::Token token, std::string text) {
    perfolio::Transaction job(token);
    auto reversing = PERFOLIO_SCOPE("reverse", (bytes, text.size()));
    std::reverse(text.begin(), text.end());
    return text;
}

int main() {
    std::size_t bytes = 0;
    for (int i = 0; i < 200; i++) {
        auto job = PERFOLIO_TXN("job", (queue, "queue " + std::to_string(i % 2)));
        std::string text(static_cast<std::size_t>(i) * 100, 'x');
        PERFOLIO_PROBE("built");
        bytes += std::async(std::launch::async, encode, job.suspend(), std::move(text)).get().size();
    }
    std::cout << bytes << " bytes\n";
}

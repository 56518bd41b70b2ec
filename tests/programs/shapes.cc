// C++ names, and a function that is inlined into another.
#include <ctime>

namespace shop {

static inline __attribute__((always_inline)) void weigh(volatile long &sum)
{
	for (int turn = 0; turn < 1000000; turn++) sum = sum + turn;
}

template <typename Item> struct Cart {
	__attribute__((noinline)) long total(const Item &)
	{
		volatile long sum = 0;

		weigh(sum);
		return sum;
	}
};

} // namespace shop

int main()
{
	while (std::clock() < CLOCKS_PER_SEC / 3)
		shop::Cart<int>().total(1);
}

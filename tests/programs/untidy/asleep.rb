# Prints a line and waits for its input, below frames of many kinds, beside threads that wait too.
module Shop
  class Cart
    define_method(:each_item) { |&block| [1].each(&block) }

    def self.total
      new.each_item do
        raise 'no price'
      rescue RuntimeError
        binding.eval('$stdin.gets($stdout.syswrite("ready\n"))')
      end
    end
  end
end

lock = Mutex.new
lock.lock
waiters = [Thread.new { lock.lock }, Thread.new { Enumerator.new { sleep }.next }]
waiters.first.name = 'locker'
Thread.pass until waiters.all?(&:stop?)
Shop::Cart.total

# Two threads take turns: one waits in a queue, which parks an M:N thread, while the other opens the
# FIFO ARGV[0], which keeps it on a native thread. Opening the other end makes them change places.
# It prints the address of each of two bystanders' rb_thread_t, and then a line as each turn begins.
$stdout.sync = true

def take_turns(own, other)
  loop do
    before = own.pop
    Thread.pass until before.stop?
    puts 'turn'
    File.open(ARGV[0]).close
    other << Thread.current
  end
end

def first_runner(queues) = take_turns(*queues)
def second_runner(queues) = take_turns(*queues.reverse)

# Thread#to_s has the object's address, and RTypedData.data is its fifth word.
def struct_of(thread)
  File.binread('/proc/self/mem', 8, thread.to_s[/0x\h+/].hex + 32).unpack1('Q')
end

queues = [Queue.new, Queue.new]
bystanders = Array.new(2) { Thread.new { Queue.new.pop } }
runners = [Thread.new { first_runner(queues) }, Thread.new { second_runner(queues) }]
Thread.pass until (bystanders + runners).all?(&:stop?)
bystanders.each { |thread| puts struct_of(thread) }
queues.first << runners.last
$stdin.read
exit!(0)

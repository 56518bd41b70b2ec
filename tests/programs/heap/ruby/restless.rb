# Usage: restless.rb collect|compact|fork|prepend
# Keeps a list of 20,000 objects or more, while it does that for ever.
class Kept
  def initialize(rest) = @rest = rest
end

class Ledger
  def add = @first = Kept.new(@first)
end

LEDGER = Ledger.new
20_000.times { LEDGER.add }
4.times { GC.start }
GC.disable if ARGV[0] == 'prepend'
LEDGER.add
puts 'ready'
$stdout.flush
loop do
  Array.new(100) { |number| { number => "churn #{number}" * 20 } }
  case ARGV[0]
  when 'collect' then GC.start(immediate_sweep: false)
  when 'compact' then GC.compact
  when 'fork' then Process.wait(fork { exit! })
  when 'prepend' then LEDGER.add
  end
  sleep 0.02
end

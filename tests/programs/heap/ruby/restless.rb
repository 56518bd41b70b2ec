# Usage: restless.rb collect|compact|fork|replace. Keeps 20,000 objects while it does that for ever.
class Kept; end

class Ledger
  def initialize = @entries = Array.new(20_000) { Kept.new }
  def renew = @entries += []
end

LEDGER = Ledger.new
4.times { GC.start }
puts "ready"
$stdout.flush
loop do
  Array.new(2000) { |number| { number => "churn #{number}" * 20 } }
  case ARGV[0]
  when "collect" then GC.start(immediate_sweep: false)
  when "compact" then GC.compact
  when "fork" then Process.wait(fork { exit! })
  when "replace" then LEDGER.renew
  end
  sleep 0.02
end

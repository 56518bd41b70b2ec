# Prints a line, and then works until it is killed.
class Busy
  def work
    (1..20_000).sum { |number| number * number % 7 }
  end
end

puts 'ready'
$stdout.flush
loop { Busy.new.work }

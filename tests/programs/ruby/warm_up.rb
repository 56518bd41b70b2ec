# For ruby -r. Says "ready", works until stdin ends, and then names the process "warm".
require_relative 'clock'

puts 'ready'
$stdout.flush
spin(0.01) while $stdin.read_nonblock(1, exception: false)
File.write('/proc/self/comm', 'warm')

# Usage: extended.rb FOLDER. Builds extension.c there, and gives it objects that nothing else holds.
require 'rbconfig'

library = File.join(ARGV[0], 'extension.so')
headers = RbConfig::CONFIG.values_at('rubyhdrdir', 'rubyarchhdrdir').map { |folder| "-I#{folder}" }
system('cc', '-shared', '-fPIC', *headers, '-o', library, "#{__dir__}/extension.c", exception: true)
require library

class Linked; end
class ByAddress; end
class ForGood; end

CHAIN = Chain.new
Thread.new do
  1001.times { CHAIN << Linked.new }
  1002.times { Chain.register_address(ByAddress.new) }
  1003.times { Chain.register_object(ForGood.new) }
end.join
GC.start
puts 'ready'
$stdout.flush
$stdin.gets

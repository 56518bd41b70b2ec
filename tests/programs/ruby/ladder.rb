# Prints a line, and then works below 100 distinct methods, some of the time in the kernel.
SOURCE = File.open('/dev/urandom')

100.times do |rung|
  eval("def rung#{rung} = rung#{rung + 1}", binding, __FILE__, __LINE__) # rubocop:disable Security/Eval, Style/DocumentDynamicEvalDefinition
end

def rung100
  buffer = +''
  loop do
    SOURCE.sysread(20_000, buffer)
    buffer.each_byte.count(&:even?)
  end
end

puts 'ready'
$stdout.flush
rung0

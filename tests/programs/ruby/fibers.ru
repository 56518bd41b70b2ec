# An application for puma. Each request raises once, inside a fiber, and answers with its pid.
def refuse
  raise KeyError
rescue KeyError
  Process.pid
end

run(lambda do |_|
  pids = Enumerator.new { |out| [1, 2].each { out << refuse } }
  [200, {}, ["#{pids.next}\n"]]
end)

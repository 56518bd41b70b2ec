# Ruby that calls into an embedded Python, which works a while and then calls back into Ruby.
# Before each stretch of work it prints what the languages' own backtraces say, root first.
require 'fiddle'

PYTHON = Fiddle::Handle.new('libpython3.11.so.1.0', Fiddle::RTLD_NOW | Fiddle::RTLD_GLOBAL)

def python(name, *arguments)
  Fiddle::Function.new(PYTHON[name], arguments, Fiddle::TYPE_INT, need_gvl: true)
end

def spell(locations)
  locations.reverse.map { "#{_1.label} (#{File.basename(_1.path)}:#{_1.lineno})" }
end

def spin
  stop = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) + 0.5
  nil while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < stop
end

# Ruby's backtrace has no Python frames. They belong above this call.
class Callback < Fiddle::Closure
  def call(traceback, works)
    outer = [*spell(caller_locations(1)), traceback.to_s]
    return puts(outer.join(';')) if works.zero?

    [1].each { puts([*outer, *spell(caller_locations(0, 3))].join(';')) || spin }
  end
end

def run_python(callback)
  source = "import guest; guest.serve(#{callback.to_i})"
  python('PyRun_SimpleString', Fiddle::TYPE_VOIDP).call(source)
end

$stdout.sync = true
ENV.update('PYTHONPATH' => __dir__, 'PYTHONDONTWRITEBYTECODE' => '1')
python('Py_Initialize').call
python('PyRun_SimpleString', Fiddle::TYPE_VOIDP).call('import guest')
puts 'ready'
$stdin.gets
[1].each { run_python(Callback.new(Fiddle::TYPE_VOID, [Fiddle::TYPE_VOIDP, Fiddle::TYPE_INT])) }

# A Rack application with an endpoint for each way to be slow.
module Shop
  TILL = Mutex.new

  def self.cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

  def self.burn(seconds)
    finish = cpu_time + seconds
    Array.new(200) { |i| "item #{i}" } while cpu_time < finish
  end

  def self.compute = burn(0.015)
  def self.doze = sleep(0.02)
  def self.queue_up = TILL.synchronize { sleep(0.01) }
  def self.stumble = burn(0.5)

  def self.call(env)
    case env['PATH_INFO']
    when '/cpu' then compute
    when '/sleep' then doze
    when '/lock' then queue_up
    when '/items/4242' then stumble
    when '/fail' then return [500, { 'content-length' => '0' }, []]
    when '/big' then return [200, {}, Array.new(4) { 'x' * 8000 }]
    end
    [200, { 'content-length' => '3' }, ["ok\n"]]
  end
end

run Shop

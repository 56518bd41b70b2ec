# Keeps making code and freeing it, so that addresses are reused. Code number N is only ever called
# from lane N % 7, and its class, methods and file all carry N.
require_relative 'clock'

7.times do |lane|
  eval("def lane#{lane}(object, name) = object.send(name)", binding, __FILE__, __LINE__) # rubocop:disable Security/Eval
end

500.times do |number|
  eval(<<~RUBY, TOPLEVEL_BINDING, "made#{number}.rb") # rubocop:disable Security/Eval, Style/EvalWithLocation
    class Made#{number}
      def outer#{number} = 40.times { inner#{number} }
      def inner#{number} = spin(0.00001)
    end
  RUBY
  send("lane#{number % 7}", Object.const_get("Made#{number}").new, "outer#{number}")
  Object.send(:remove_const, "Made#{number}")
  GC.start(full_mark: (number % 8).zero?, immediate_sweep: number.odd?) unless (number % 3).zero?
  GC.compact if (number % 50).zero?
end

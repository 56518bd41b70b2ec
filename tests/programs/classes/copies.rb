# Runs methods of copied classes and modules. It prints each as reflection names it, and spins.
require_relative '../ruby/clock'

def visit(receiver, name)
  owner = receiver.method(name).owner
  named = owner.singleton_class? ? receiver : owner
  prefix = "#{named.name}#{owner.singleton_class? ? '.' : '#'}" if named.is_a?(Module) && named.name
  puts "#{prefix}#{name}"
  receiver.send(name)
end

class Original
  def of_dup = spin(0.02)
  def of_clone = spin(0.02)
  def of_copied_copy = spin(0.02)
  def of_nameless = spin(0.02)
  def of_original = spin(0.02)
  def of_frozen = spin(0.02)
  def of_nested = spin(0.02)
  def of_nested_in_nameless = spin(0.02)
  def self.on_dup = spin(0.02)
  def self.on_clone = spin(0.02)
  def self.on_nameless = spin(0.02)
end

module Mixin
  def of_module_dup = spin(0.02)
  def of_module_clone = spin(0.02)
  def of_nameless_module = spin(0.02)
  def self.on_module_dup = spin(0.02)
  def self.on_module_clone = spin(0.02)
end

class Wrapped
  prepend Mixin
  def of_prepended = spin(0.02)
end

class Crowded
  300.times { |i| instance_variable_set("@v#{i}", i) }
  def of_crowded_copy = spin(0.02)
end

Dup = Original.dup
Clone = Original.clone
CopiedCopy = Dup.dup
Frozen = Original.clone.freeze
Mixin::Nested = Original.dup
ModuleDup = Mixin.dup
ModuleClone = Mixin.clone
WrappedCopy = Wrapped.dup
CrowdedCopy = Crowded.dup
Late = Module.new.tap { |outer| outer.const_set(:Inner, Original.dup) }

visit(Dup.new, :of_dup)
visit(Clone.new, :of_clone)
visit(CopiedCopy.new, :of_copied_copy)
visit(Original.dup.new, :of_nameless)
visit(Original.new, :of_original)
visit(Frozen.new, :of_frozen)
visit(Mixin::Nested.new, :of_nested)
visit(Late::Inner.new, :of_nested_in_nameless)
visit(Dup, :on_dup)
visit(Clone, :on_clone)
visit(Original.clone, :on_nameless)
visit(Object.new.extend(ModuleDup), :of_module_dup)
visit(Object.new.extend(ModuleClone), :of_module_clone)
visit(Object.new.extend(Mixin.dup), :of_nameless_module)
visit(ModuleDup, :on_module_dup)
visit(ModuleClone, :on_module_clone)
visit(WrappedCopy.new, :of_prepended)
visit(CrowdedCopy.new, :of_crowded_copy)

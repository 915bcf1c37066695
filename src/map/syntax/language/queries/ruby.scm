(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(class name: (_) @declarator) @class
(module name: (_) @declarator) @module
(assignment left: (constant) @name right: (lambda)) @function
(assignment left: (constant) @name) @constant
(call
  method: (identifier) @_runner
  arguments: (argument_list . [(string) (constant) (scope_resolution)] @name)
  block: (_)
  (#any-of? @_runner "describe" "context" "it" "specify" "test" "feature" "scenario")) @test

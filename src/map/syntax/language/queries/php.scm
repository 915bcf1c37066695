(function_definition name: (name) @name) @function
(method_declaration name: (name) @name) @method
(class_declaration name: (name) @name) @class
(trait_declaration name: (name) @name) @class
(interface_declaration name: (name) @name) @interface
(enum_declaration name: (name) @name) @enum
(namespace_definition name: (_) @declarator body: (_)) @module
(const_element . (name) @name) @constant
(assignment_expression
  left: (variable_name (name) @name)
  right: [(arrow_function) (anonymous_function)]) @function

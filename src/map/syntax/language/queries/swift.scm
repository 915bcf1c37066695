; Naming the node after `func` would triple the time that this query takes to compile.
(function_declaration "func" . _ @name (#match? @name "^([^ (){}:<]+|[<=>]+|`.+`)$")) @function
(protocol_function_declaration name: (simple_identifier) @name) @method
(init_declaration "init" @name) @method
(deinit_declaration "deinit" @name) @method
(subscript_declaration "subscript" @name) @method
(class_declaration "extension" name: (_) @declarator) @scope
(class_declaration "struct" name: (type_identifier) @name) @struct
(class_declaration "enum" name: (type_identifier) @name) @enum
(class_declaration name: (type_identifier) @name) @class
(protocol_declaration name: (type_identifier) @name) @interface
(typealias_declaration name: (type_identifier) @name) @type
(property_declaration name: (pattern) @name value: (lambda_literal)) @function
(property_declaration name: (pattern) @name computed_value: (_)) @variable
(source_file (property_declaration name: (pattern (simple_identifier) @name)) @variable)

(function_declaration [(user_type) (nullable_type)] @owner name: (identifier) @name) @function
(function_declaration name: (identifier) @name) @function
(secondary_constructor "constructor" @name) @method
(class_declaration "interface" name: (identifier) @name) @interface
(class_declaration name: (identifier) @name (enum_class_body)) @enum
(class_declaration name: (identifier) @name) @class
(object_declaration name: (identifier) @name) @class
(enum_entry (identifier) @name (class_body)) @scope
(type_alias type: (identifier) @name) @type
(property_declaration (variable_declaration (identifier) @name) (lambda_literal)) @function
(source_file (property_declaration (variable_declaration (identifier) @name)) @variable)
(class_body (property_declaration (variable_declaration (identifier) @name) (getter)) @variable)

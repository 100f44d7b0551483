package cli

import (
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// onlyNamed keeps the parser from building the commands that the leading arguments rule out. Building them all takes a seventh of a short run.
func onlyNamed(args []string) kong.Option {
	var unused []string
	group := reflect.TypeFor[commands]()
	for _, arg := range args {
		children := slices.DeleteFunc(slices.Collect(group.Fields()), func(field reflect.StructField) bool {
			_, isCommand := field.Tag.Lookup("cmd")
			return !isCommand
		})
		named := slices.IndexFunc(children, func(field reflect.StructField) bool { return strings.ToLower(field.Name) == arg })
		if named < 0 || children[named].Type == reflect.TypeFor[completeCommand]() { // which offers the others
			break
		}
		var others []string
		for i, field := range children {
			if i != named {
				others = append(others, field.Name)
			}
		}
		unused, group = append(unused, `^`+group.Name()+`\.(`+strings.Join(others, "|")+`)$`), children[named].Type
	}
	return kong.IgnoreFields(unused...)
}

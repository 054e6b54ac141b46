package plan

import (
	"fmt"

	"transport/internal/entity"
)

// Name is a row that a blocker speaks of.
type Name struct {
	Table string
	// Key is spelt as the source has it, if the row is the source's.
	Key entity.Key
	// Incoming is set if the row is the source's. It is valid for as long as its plan is.
	Incoming *entity.Row
	// InCopy is the name of the copy that the row is part of, where a message must tell it from the original.
	InCopy string
}

// NameOf names a row of the target.
func NameOf(here *entity.Row) Name { return Name{Table: here.Table.Name, Key: here.Key()} }

// String has the key as a choice must give it.
func (n Name) String() string { return entity.TypedName(n.Table, n.Key) + n.label() + n.whichCopy() }

func (n Name) label() string {
	if label := n.Key.Label(); label != "" {
		return " (" + label + ")"
	}
	return ""
}

func (n Name) whichCopy() string {
	if n.InCopy == "" {
		return ""
	}
	return ", in the copy “" + n.InCopy + "”,"
}

// Readable has the key as people read it.
func (n Name) Readable() string { return entity.Name(n.Table, n.Key) }

// sentence is a text, and the rows that it names.
type sentence struct {
	text  string
	names []Name
}

// say is [fmt.Sprintf] that notes which of its arguments are rows, or names of rows.
func say(format string, args ...any) sentence {
	var names []Name
	for i, arg := range args {
		switch arg := arg.(type) {
		case Name:
			names = append(names, arg)
		case *entity.Row:
			args[i] = NameOf(arg)
			names = append(names, NameOf(arg))
		}
	}
	return sentence{text: fmt.Sprintf(format, args...), names: names}
}

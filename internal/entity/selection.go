package entity

// Selection says which entities an export takes. A bundle records it, so that an import can tell an entity
// which the source no longer has from one that was not asked for.
type Selection struct {
	All bool `json:"all,omitempty"`
	// Patterns are each TABLE:GLOB. One that fits a part selects the entity that owns it.
	Patterns []string `json:"select,omitempty"`
	// Exclude has patterns too. What they fit stays out of the bundle, even if the bundle refers to it.
	Exclude []string `json:"exclude,omitempty"`
	// With names tables, whose entities are selected too if they refer to something selected.
	With           []string `json:"with,omitempty"`
	NoDependencies bool     `json:"no_dependencies,omitempty"`
}

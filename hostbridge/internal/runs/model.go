package runs

import "strings"

// Model is the model that a run's agents use unless they name another. A resume goes on with it.
type Model struct {
	// Name is how the user knows it. If every agent names a model, it lists those.
	Name string `json:"name"`
	// ID finds it again, in the catalog or at its host. It is empty where the host alone chooses.
	ID string `json:"id,omitempty"`
	// Host is the program that offers it, or empty if the catalog does.
	Host string `json:"host,omitempty"`
	// Server is the name of the machine that its requests go to, if there is only one.
	Server string `json:"server,omitempty"`
	// Named has the model that each other name, such as an alias, has answered on. A resume goes on with those too.
	Named map[string]Model `json:"named,omitempty"`
}

// String names the model and its host. It is empty for nil.
func (m *Model) String() string {
	switch {
	case m == nil:
		return ""
	case m.Name == m.Host:
		return "the model of " + m.Host
	case strings.Contains(m.Name, m.Host):
		return m.Name
	}
	return m.Name + " in " + m.Host
}

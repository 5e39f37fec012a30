package files

// Overlay shows some files otherwise than they are on disk, to reads, listings and searches.
type Overlay struct {
	// Exists says of each of those files whether it is there at all.
	Exists map[string]bool
	// Content returns the bytes of one that is.
	Content func(name string) ([]byte, error)
}

func (o *Overlay) has(name string) (exists, overlaid bool) {
	if o != nil {
		exists, overlaid = o.Exists[name]
	}
	return exists, overlaid
}

// visitAbsent visits the files in scope that only the overlay has.
func (p *Project) visitAbsent(s scope, visit visitor) error {
	if p.Overlay == nil {
		return nil
	}
	for name, there := range p.Overlay.Exists {
		if there && under(s.start, name) && !exists(p.root, name) && (name == s.start || s.filter.matches(name)) {
			if err := visit(entry{name: name}); err != nil {
				return err
			}
		}
	}
	return nil
}

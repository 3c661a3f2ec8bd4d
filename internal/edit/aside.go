package edit

import "github.com/go-json-experiment/json/jsontext"

// asideFrom is the size from which a member is worth setting aside. Tests lower it.
var asideFrom = 64 << 10

// An aside is the largest member of a JSON file, such as an assistant's history. While
// changes are made elsewhere, a 0 stands for its value, so that they do not each copy it.
type aside struct {
	tried bool // Setting it aside again after each use would cost more than it saves.
	name  string
	value jsontext.Value // nil while it is in the text
}

// prepare makes the document ready for a change at key.
func (d *Doc) prepare(key []string) error {
	if err := d.parse(); err != nil {
		return err
	}
	d.bringBack(key)
	j, isJSON := d.parsed.(*jsonText)
	if !isJSON || d.aside.tried {
		return nil
	}
	d.aside.tried = true
	root, _ := j.walk(nil)
	var largest item
	for _, it := range j.children(root) {
		if len(it.value) > len(largest.value) {
			largest = it
		}
	}
	if len(largest.value) < asideFrom || largest.name == key[0] {
		return nil
	}
	d.aside.name, d.aside.value = largest.name, d.text[largest.at:largest.end]
	return d.reparse(splice(d.text, largest.at, largest.end, []byte("0")))
}

// bringBack puts what was set aside in the text again, if key leads to it.
func (d *Doc) bringBack(key []string) {
	if d.aside.value != nil && (len(key) == 0 || key[0] == d.aside.name) {
		_ = d.reparse(d.whole()) // Both parts have been found valid.
		d.aside.value = nil
	}
}

// whole returns the text with what was set aside.
func (d *Doc) whole() []byte {
	if d.aside.value == nil {
		return d.text
	}
	place, _ := d.parsed.(*jsonText).walk([]string{d.aside.name})
	return splice(d.text, place.at, place.end, d.aside.value)
}

package responses

import (
	"github.com/valyala/fastjson"

	"sluice/engine/llm"
	"sluice/engine/llm/internal/reply"
)

// An item is an output item: a message, reasoning or a call.
type item struct {
	*reply.Block
	id      string
	section int // of a reasoning summary
	done    bool
}

// identify takes a call's id and name from the first event that has them.
func (it *item) identify(v *fastjson.Value) {
	if it.CallID == "" {
		it.CallID = string(v.GetStringBytes("call_id"))
	}
	if it.Name() == "" {
		it.SetName(string(v.GetStringBytes("name")))
	}
}

// An itemTable finds the item that an event is about. Some servers give no
// index, some the same one throughout, and some a new id in every event.
type itemTable struct {
	out     *reply.Reply
	byIndex map[int]*item
	byID    map[string]*item
	byKind  [llm.Call + 1][]*item // in order
}

const noIndex = -1

func newItemTable(out *reply.Reply) itemTable {
	return itemTable{out: out, byIndex: map[int]*item{}, byID: map[string]*item{}}
}

// address returns what an event says about its item.
func address(v *fastjson.Value) (index int, id []byte) {
	index = noIndex
	if n := v.Get("output_index"); n != nil && n.Type() == fastjson.TypeNumber {
		index = n.GetInt()
	}
	if id = v.GetStringBytes("item_id"); len(id) == 0 {
		if id = v.GetStringBytes("item", "id"); len(id) == 0 {
			id = v.GetStringBytes("item", "call_id")
		}
	}
	return index, id
}

// add begins an item at the event's address.
func (t *itemTable) add(v *fastjson.Value, kind llm.BlockKind) *item {
	index, id := address(v)
	it := &item{Block: t.out.Open(kind), id: string(id)}
	t.byKind[kind] = append(t.byKind[kind], it)
	if index != noIndex {
		t.byIndex[index] = it
	}
	if it.id != "" {
		t.byID[it.id] = it
	}
	return it
}

// of returns the event's item, which it begins if the server has not.
func (t *itemTable) of(v *fastjson.Value, kind llm.BlockKind) *item {
	index, id := address(v)
	fits := func(it *item) bool { return it != nil && it.Kind() == kind }
	indexed := t.byIndex[index]
	if fits(indexed) && indexed.id == string(id) && (len(id) > 0 || !indexed.done) {
		return indexed
	}
	// An id that is used again under a new index is another item's.
	if named := t.byID[string(id)]; fits(named) && (!named.done || indexed != nil || index == noIndex) {
		return named
	}
	if fits(indexed) && (!indexed.done || kind == llm.Call && indexed.CallID == string(v.GetStringBytes("item", "call_id"))) {
		return indexed
	}
	if all := t.byKind[kind]; index == noIndex && len(all) > 0 && !all[len(all)-1].done {
		return all[len(all)-1]
	}
	return t.add(v, kind)
}

// match pairs the final output with the streamed items, by kind and order since
// ids may have changed, and begins those that were never streamed.
func (t *itemTable) match(output []*fastjson.Value, each func(*item, *fastjson.Value)) {
	var seen [len(t.byKind)]int
	for _, v := range output {
		kind := kindOf(v)
		if kind == 0 {
			continue
		}
		if seen[kind] == len(t.byKind[kind]) {
			t.add(nil, kind)
		}
		each(t.byKind[kind][seen[kind]], v)
		seen[kind]++
	}
}

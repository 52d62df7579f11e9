// Package journal stores sessions: one append-only file of events each.
//
// A [Store] finds, reads and lists them, a [Writer] extends one, a [Follower]
// watches one grow, and [Repair] closes what a crash left open. The format
// below is a promise: every later release opens what this one writes.
//
// # Layout
//
//	ID/session.v1.jsonl      the journal, or
//	ID/session.v1.jsonl.zst  the same text as zstd frames
//	ID/lock                  empty; the writer holds an exclusive lock on it
//	ID/summary.json          folders, title and cost: a cache for listing
//	ID/outputs/              results too long for the model, its subagents' included
//	ID/children/NAME/        the session ID.NAME of a subagent, laid out alike
//	.contents/AB/ABCD...     the text of changes that is kept out of journals, by hash
//
// The number in the journal's name is its generation. Of several journals in
// one folder the highest generation counts, and within it the one written last.
//
// # Records
//
// A record is the JSON of one durable [event.Event], in UTF-8, and a newline:
//
//	{"sessionId":"k3v9x0q2m7ab","seq":4,"turnId":"t1","type":"turn.start","time":1767225600000,"payload":{}}
//
// The first is a session.meta. Order is the stream's, and seq rises, with gaps.
// A compressed journal is a series of checksummed zstd frames, each of whole
// records. Skippable frames hold nothing.
//
// # Sync points
//
// [Writer.Append] only queues. After [Writer.Flush] the records survive the
// process, and after [Writer.Sync] the machine. A write that fails or falls
// short is taken up later at the byte where it stopped, so only a writer that
// never gets to try again leaves a torn record.
//
// # Recovery
//
// A reader keeps every whole record, including one that lacks only its newline
// or shares a line with damage. It skips the rest, with a notice. A frame that
// is cut short or fails its checksum is skipped up to the next sound one.
//
// The next writer starts on a new line. In a compressed journal it first turns
// a torn last frame into a skippable one, by overwriting its first eight bytes,
// since other zstd readers stop at damage. No other byte is ever changed.
//
// # Evolution
//
// Within a generation, fields and event types are only added. A reader ignores
// a field that it does not know. It refuses an event type that it does not
// know, unless the record says "ignorable":true. Any other change makes a new
// generation: older journals migrate to it one step at a time, each step into a
// new file, and older releases refuse it.
//
// Each such change adds a session to testdata, in both forms. Those are never
// edited, and a test fails while a durable event type is in none of them.
package journal

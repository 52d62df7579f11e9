package script

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"modernc.org/libquickjs"
	"modernc.org/quickjs"

	"sluice/engine/event"
	"sluice/tools"
)

//go:embed prelude.js
var prelude string

const (
	// maxStack is in QuickJS's frames, of which a plain call takes one.
	maxStack = 5000
	// patience is how long an engine may take to notice that it has been stopped.
	patience = 200 * time.Millisecond
	// withAwait allows await at the top level. Such code gives a promise of {value}, its last statement's.
	withAwait = quickjs.EvalGlobal | libquickjs.MJS_EVAL_FLAG_ASYNC
	// maxAbandoned bounds the cores that scripts can take for good.
	maxAbandoned = 2
)

// abandoned counts the process's engines that were stopped inside a built-in function, and are still in it.
var abandoned atomic.Int32

var errAbandoned = tools.Advise(
	errors.New("earlier scripts are still stuck in built-in functions, so none can start until they end or sluice is restarted"),
	"call your tools directly")

// A machine is one script's engine. One goroutine drives it, a stretch at a time.
type machine struct {
	*host
	vm       *quickjs.VM
	settler  quickjs.Value // the prelude's function that takes a call's result
	code     string
	timeLeft time.Duration
	// idle is closed when no goroutine is using the engine.
	idle chan struct{}
}

func newMachine(specs []event.ToolSpec, within limits, cancel func()) (*machine, error) {
	if abandoned.Load() >= maxAbandoned {
		return nil, errAbandoned
	}
	vm, err := quickjs.NewVM()
	if err != nil {
		return nil, fmt.Errorf("the script's engine did not start: %w", err)
	}
	vm.SetMemoryLimit(uintptr(within.memory))
	vm.SetMaxStackSize(maxStack)
	h := &host{catalog: newCatalog(specs), limits: within, stop: func() { cancel(); vm.Interrupt() }}
	return &machine{host: h, vm: vm, settler: quickjs.UndefinedValue, timeLeft: within.computing}, nil
}

// start runs the script until it first waits.
func (m *machine) start(ctx context.Context, code string) {
	m.code = code
	m.stretch(ctx, func() error {
		follow, err := m.install()
		if err != nil {
			return err
		}
		defer follow.Free()
		// Only a function may return. It starts on the first line, so the lines keep their numbers.
		if _, err := m.vm.Compile(code, withAwait); err != nil {
			code = "(async () => {" + code + "\n})()"
		}
		completion, err := m.vm.EvalValue(code, withAwait)
		if err != nil {
			return err
		}
		defer completion.Free()
		settler, err := follow.CallValue(quickjs.UndefinedValue, completion)
		if err == nil {
			m.settler = settler
		}
		return err
	})
}

// install gives the engine its globals, and returns the prelude's function that follows a script to its end.
func (m *machine) install() (follow quickjs.Value, err error) {
	for name, f := range map[string]any{"print": m.print, "show": m.show, "call": m.call, "list": m.list, "describe": m.describe, "exit": m.exit, "fail": m.fail} {
		if err := m.vm.RegisterFunc("__"+name, f, false); err != nil {
			return follow, err
		}
	}
	// Through eval, the prelude has another file name than the script.
	install, err := m.vm.CallValue("eval", prelude)
	if err != nil {
		return follow, err
	}
	defer install.Free()
	return install.CallValue(quickjs.UndefinedValue, m.identifiers)
}

// settle gives the script a call's result, as JSON, and runs it until it waits again.
func (m *machine) settle(ctx context.Context, id int, failed bool, value string) {
	m.stretch(ctx, func() error {
		_, err := m.settler.Call(quickjs.UndefinedValue, id, failed, value)
		return err
	})
}

// stall ends a script that waits with no call under way. An engine
// that is out of memory drops what it cannot queue, so that is ruled out first.
func (m *machine) stall(ctx context.Context) {
	m.stretch(ctx, func() error {
		_, err := m.vm.Eval("void new ArrayBuffer(1 << 20)", quickjs.EvalGlobal)
		return err
	})
	if ctx.Err() == nil {
		m.end(errors.New("the script waits for a promise that nothing can settle"))
	}
}

// fail ends the script with what it threw.
func (m *machine) fail(thrown quickjs.Value) {
	m.vm.SetMemoryLimit(uintptr(2 * m.limits.memory)) // there must be room to say that there is none
	m.end(m.explain(quickjs.ErrorFromValue(thrown)))
}

// stretch calls enter, and then runs all that this has made ready. It returns promptly when the script ends.
func (m *machine) stretch(ctx context.Context, enter func() error) {
	idle, began := make(chan struct{}), time.Now()
	m.idle = idle
	go func() {
		defer close(idle)
		if err := m.compute(ctx, enter); err != nil && ctx.Err() == nil {
			m.end(m.explain(err))
		}
	}()
	alarm := time.NewTimer(m.timeLeft)
	defer alarm.Stop()
	select {
	case <-idle:
		if m.timeLeft -= time.Since(began); m.timeLeft > 0 {
			return
		}
	case <-alarm.C:
	case <-ctx.Done():
	}
	if ctx.Err() == nil {
		m.end(fmt.Errorf("the script passed the limit of %v of computing", m.limits.computing))
	}
	halted := make(chan struct{})
	m.idle = halted
	go func() {
		defer close(halted)
		halt(m.vm, idle)
	}()
	select {
	case <-halted:
	case <-time.After(patience):
	}
}

func (m *machine) compute(ctx context.Context, enter func() error) (err error) {
	// The engine is translated C, and a fault in it must not take the process.
	debug.SetPanicOnFault(true)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the script's engine crashed: %v", cause)
		}
	}()
	if err := enter(); err != nil {
		return err
	}
	for ctx.Err() == nil {
		// The library also gives up after a million jobs, which is no failure of the script's.
		jobs, err := m.vm.ExecutePendingJobs()
		if _, thrown := errors.AsType[*quickjs.Error](err); thrown || err == nil || jobs == 0 {
			return err
		}
	}
	return nil
}

// close frees the engine. One that is deep in a built-in function, where no interrupt reaches, is freed when that returns.
func (m *machine) close() {
	free := func() {
		if !m.settler.IsUndefined() {
			m.settler.Free()
		}
		_ = m.vm.Close() // never fails
	}
	select {
	case <-m.idle:
		free()
	default:
		abandoned.Add(1)
		go func() {
			<-m.idle
			free()
			abandoned.Add(-1)
		}()
	}
}

package script

import (
	"reflect"
	"time"
	"unsafe"

	"modernc.org/libc"
	"modernc.org/libquickjs"
	"modernc.org/quickjs"
)

// halt interrupts an engine until it is idle.
//
// One interrupt is not enough. Each entry to the engine forgets an earlier one, and an
// async function turns one into a mere rejection, so a loop that starts such functions goes on.
// Without a stack they do nothing, and checks at odd moments soon fall in the loop itself.
func halt(vm *quickjs.VM, idle <-chan struct{}) {
	again := time.NewTicker(time.Millisecond)
	defer again.Stop()
	for {
		vm.Interrupt()
		select {
		case <-idle:
			return
		case <-again.C:
			vm.SetMaxStackSize(1)
			checkNow(vm)
		}
	}
}

// checkNow runs out the count of steps after which the engine looks for an interrupt.
// The library has no call for that, nor one that gives its context. If a new version moves either, the test of busy scripts fails.
func checkNow(vm *quickjs.VM) {
	context := uintptr(reflect.ValueOf(vm).Elem().FieldByName("cContext").Uint())
	libc.AssignPtrInt32(context+unsafe.Offsetof(libquickjs.TJSContext{}.Finterrupt_counter), 0)
}

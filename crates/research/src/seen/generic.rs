//! Generic functions in traces. They show how a bug was detected, but not which bug it is.

use std::sync::LazyLock;

/// Reporting, exception and entry code, and the locks, scheduler and allocators in which callers'
/// bugs surface. A `*` matches any ending. Leading underscores are ignored.
const NAMES: &str = "
    dump_stack* dump_backtrace* show_stack show_regs show_trace* unwind_* walk_stackframe
    stack_trace_* save_stack* arch_stack_walk* stack_depot_* panic vpanic check_panic_on_warn
    warn warn_slowpath* warn_printk report_bug handle_bug fixup_bug die die_body die_addr
    die_kernel_fault oops_end print_report print_address_description end_report
    kasan_* asan_* hwasan_* kmsan_* msan_* kcsan_* tsan_* ubsan_* kfence_* kmemleak_* sanitizer_*
    check_memory_region* check_region_inline instrument_* poison_slab_object poison_kmalloc_redzone
    set_track set_alloc_info create_object fortify_* refcount_warn_saturate refcount_error_report
    list_add_valid* list_del_entry_valid* debug_print_object debug_object_* debug_check_no_*
    memcpy memmove memset might_sleep might_resched might_fault might_alloc schedule_bug
    schedule_debug usercopy_abort usercopy_warn check_object_size check_heap_object check_copy_size
    check_stack_object copy_overflow

    lock_acquire lock_release lockdep_* validate_chain check_prev_add check_prevs_add
    check_noncircular check_deadlock check_irq_usage check_wait_context print_circular_bug
    print_deadlock_bug print_usage_bug print_bad_irq_dependency print_unlock_imbalance_bug
    trace_hardirqs_* mark_lock* mark_usage valid_state register_lock_class assign_lock_key
    raw_spin_* raw_read_* raw_write_* do_raw_* spin_lock* spin_unlock* spin_bug spin_dump
    queued_spin_lock* native_queued_spin_lock* pv_queued_spin_lock* rt_spin_lock rt_mutex_*
    mutex_lock* mutex_unlock* mutex_optimistic_spin down_read* down_write* rwsem_*

    schedule schedule_loop schedule_timeout* schedule_preempt_disabled preempt_schedule*
    context_switch switch_to io_schedule* wait_for_common* do_wait_for_common wait_for_completion*
    watchdog watchdog_timer_fn check_hung_* sched_show_task nmi_cpu_backtrace*
    nmi_trigger_cpumask_backtrace trigger_all_cpu_backtrace trigger_single_cpu_backtrace
    arch_trigger_cpumask_backtrace dump_cpu_task rcu_dump_cpu_stacks print_cpu_stall
    print_other_cpu_stall check_cpu_stall rcu_pending rcu_sched_clock_irq rcu_check_callbacks
    update_process_times tick_sched_* tick_nohz_handler hrtimer_interrupt hrtimer_run_queues

    kmalloc* kzalloc* kcalloc* kfree do_kmalloc* kmem_cache_alloc* kmem_cache_zalloc*
    kmem_cache_free* slab_alloc* slab_free* slab_post_alloc_hook cache_free

    asm_* exc_* sysvec_* instr_sysvec_* irqentry_* do_trap* do_error_trap do_invalid_op invalid_op
    handle_invalid_op general_protection do_general_protection page_fault async_page_fault
    page_fault_oops no_context bad_area* kernelmode_fixup_or_oops do_page_fault do_user_addr_fault
    do_kernel_fault do_translation_fault do_mem_abort bug_handler brk_handler do_debug_exception
    apic_timer_interrupt smp_apic_timer_interrupt local_apic_timer_interrupt common_interrupt
    irq_exit* invoke_softirq do_softirq* handle_softirqs call_on_irq_stack run_ksoftirqd
    el0_* el0t_* el1_* el1h_* do_el0_* do_el1_* invoke_syscall entry_SYS* do_syscall_*
    do_fast_syscall_32 do_SYSENTER_32 do_int80_* x64_sys_call ia32_sys_call system_call*
    ret_fast_syscall syscall_exit_* syscall_return_slowpath exit_to_user* prepare_exit_to_usermode
    ret_from_* kthread worker_thread process_one_work process_scheduled_works smpboot_thread_fn
";

static SORTED: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut names: Vec<&str> = NAMES.split_whitespace().collect();
    names.sort_unstable();
    names
});

pub(super) fn is_generic_frame(function: &str) -> bool {
    let name = function.trim_start_matches('_');
    // `*` sorts before every name character, so a matching pattern is next to the partition point:
    // just before it, or just after if `name` is exactly the pattern's stem.
    let after = SORTED.partition_point(|pattern| *pattern <= name);
    SORTED[after.saturating_sub(1)..].iter().take(2).any(|pattern| {
        pattern.strip_suffix('*').map_or(*pattern == name, |stem| name.starts_with(stem))
    })
}

#[test]
fn no_pattern_hides_another_from_the_search() {
    for stem in SORTED.iter().filter_map(|pattern| pattern.strip_suffix('*')) {
        assert_eq!(SORTED.iter().filter(|other| other.starts_with(stem)).count(), 1, "{stem}");
        assert!(is_generic_frame(stem) && is_generic_frame(&format!("__{stem}_x")), "{stem}");
    }
    assert!(
        is_generic_frame("__schedule")
            && !is_generic_frame("schedule_work")
            && !is_generic_frame("a")
    );
}

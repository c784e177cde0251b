# Runs diag on every host, collects the reports and sums them up.
#   ansible-playbook -i INVENTORY check.yml -e diag=/path/to/diag -e '{"diag_options": ["--require", "gpu"]}'
# With -e diag_baseline=good.json, a host also fails if it offers less than that report's machine.
- name: Check OpenCL
  hosts: all
  gather_facts: false
  # The play leaves nothing on a host. So it runs in full under --check, and no task counts as a change.
  check_mode: false
  diff: false
  vars:
    reports: "{{ playbook_dir }}/reports"
    report: "{{ reports }}/{{ inventory_hostname }}.json"
    baseline: "{{ diag_baseline | expanduser | realpath }}"
    baseline_options: "{{ ['--baseline', work.path ~ '/baseline.json'] if diag_baseline is defined else [] }}"
  tasks:
    - name: Keep the baseline from being overwritten
      ansible.builtin.assert:
        that: reports | expanduser is not directory or baseline | dirname is not same_file(reports | expanduser)
        fail_msg: "Copy {{ diag_baseline }} out of {{ reports }}, where each run replaces the reports"
        quiet: true
      when: diag_baseline is defined
      any_errors_fatal: true

    - name: Make the reports directory
      ansible.builtin.file: { path: "{{ reports }}", state: directory, mode: "0755" }
      changed_when: false
      delegate_to: localhost
      become: false
      run_once: true

    # An empty report is unreadable, so a host that cannot be checked shows in the summary.
    - name: Blank the last report
      ansible.builtin.copy: { content: "", dest: "{{ report }}", mode: "0644" }
      changed_when: false
      delegate_to: localhost
      become: false

    - name: Check the host
      block:
        - name: Make a private directory
          ansible.builtin.tempfile: { state: directory, prefix: picocl }
          register: work
          changed_when: false
        - name: Copy diag
          ansible.builtin.copy:
            src: "{{ diag_for_host | default(diag) }}"
            dest: "{{ work.path }}/diag"
            mode: "0755"
          changed_when: false
        - name: Copy the baseline
          ansible.builtin.copy:
            src: "{{ baseline }}"
            dest: "{{ work.path }}/baseline.json"
            mode: "0644"
          changed_when: false
          when: diag_baseline is defined
        - name: Run diag
          ansible.builtin.command:
            argv: "{{ [work.path ~ '/diag', '--format', 'json', '--output', work.path ~ '/report.json'] + baseline_options + diag_options | default([]) }}"
          environment: "{{ diag_environment | default({}) }}"
          register: check
          changed_when: false
          failed_when: check.rc not in [0, 1]
        - name: Collect the report
          ansible.builtin.fetch: { src: "{{ work.path }}/report.json", dest: "{{ report }}", flat: true }
          changed_when: false
      always:
        - name: Remove the directory
          ansible.builtin.file: { path: "{{ work.path }}", state: absent }
          changed_when: false
          when: work.path is defined

    - name: Sum up
      ansible.builtin.command:
        argv: ["{{ diag }}", summary, "{{ reports }}"]
      register: summary
      changed_when: false
      failed_when: false
      delegate_to: localhost
      become: false
      run_once: true

    - name: Show the summary
      ansible.builtin.debug: { var: summary.stdout_lines }
      run_once: true

    - name: Require a clean check
      ansible.builtin.assert: { that: check.rc == 0, fail_msg: "See {{ report }}", quiet: true }

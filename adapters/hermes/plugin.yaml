# {{ stamp }}
name: inner-os
version: "{{ version }}"
description: {{ description | json }}

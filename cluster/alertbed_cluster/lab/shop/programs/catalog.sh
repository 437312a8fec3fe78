#!/bin/sh
. /app/common
log INFO "catalog starting"
log INFO "page size is ${PAGE_SIZE:-20}"
serve "product list is current"

<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="all" time="9.5">
    <testcase classname="shop.Cart" name="adds café" time="1234.5"><failure message="no">trace</failure></testcase>
    <testcase classname="shop.Cart" name="removes" time="0.25"/>
  </testsuite>
</testsuites>

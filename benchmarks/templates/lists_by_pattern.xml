<template>
  <page name="index" url="index\.html">
    <follow page="content" css="a.go"/>
  </page>
  <page name="content">
    <record name="rows" key="link">
      <regex><![CDATA[<li class="row"><a href="(?<link>[^"]+)">(?<title>.*?)</a> <span>(?<published>.*?)</span> <b>(?<price>.*?)</b></li>]]></regex>
      <field name="link" type="url"/>
      <field name="published" type="date"/>
      <field name="price" type="decimal"/>
    </record>
  </page>
</template>

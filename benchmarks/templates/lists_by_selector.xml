<template>
  <page name="index" url="index\.html">
    <follow page="content" css="a.go"/>
  </page>
  <page name="content">
    <record name="rows" css="li.row" key="link">
      <field name="link" css="a" type="url"/>
      <field name="title" css="a"/>
      <field name="published" css="span" type="date"/>
      <field name="price" css="b" type="decimal"/>
    </record>
  </page>
</template>
